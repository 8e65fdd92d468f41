package construct_test

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/evalgpu/evalgpu/construct"
	"github.com/evalgpu/evalgpu/construct/internal/nettest"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/network"
)

func TestGuaranteeTravelsWithTheFile(t *testing.T) {
	p := pose(t, wave2, "")
	r := continuous(t, p, sized{N: 3, L: 2, Smoothing: construct.Median})
	path := filepath.Join(t.TempDir(), "wave.safetensors")
	nettest.Must(t, r.Network.Save(path))
	net, err := network.Load(path)
	nettest.Must(t, err)
	g, err := construct.GuaranteeOf(net)
	nettest.Must(t, err)
	if !reflect.DeepEqual(g, r.Guarantee) {
		t.Fatalf("loaded %+v, saved %+v", g, r.Guarantee)
	}
	covers := func(p problem.Problem, phrase string) {
		t.Helper()
		if ok, whyNot := g.Covers(net, p); ok != (phrase == "") || !strings.Contains(whyNot, phrase) {
			t.Errorf("got %v, %q; want %q", ok, whyNot, phrase)
		}
	}
	covers(pose(t, "sin(2*pi*x) * cos(pi*y)", "[0,1]^2"), "")
	covers(pose(t, "x*y", ""), "another target or set")
	covers(pose(t, wave2, "[0,2]^2"), "another target or set")
	covers(problem.Problem{Target: formula.Func(p.Target.At), Set: p.Set}, "Go function")
	net.Layers[3].Bias.Values[0]++
	covers(p, "weights")
}

func TestMissingAndDamagedRecords(t *testing.T) {
	net := continuous(t, pose(t, wave1, ""), sized{N: 2, L: 2}).Network
	record := net.Meta["guarantee"]
	for _, damaged := range []string{record[:40], "{}", strings.Replace(record, `"scale":[`, `"scale":[1,`, 1), strings.Replace(record, `"suspects":[[`, `"suspects":[[1,`, 1)} {
		net.Meta["guarantee"] = damaged
		_, err := construct.GuaranteeOf(net)
		nettest.Refused(t, err, "damaged")
	}
	net.Meta = nil
	if g, err := construct.GuaranteeOf(net); g != nil || err != nil {
		t.Errorf("got %v, %v", g, err)
	}
}
