package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/experiment/throughput"
)

//go:embed peers.py
var peersScript string

// A race runs evalgpu and its peers one after another.
type race struct {
	python, device string
	time           time.Duration
}

type peer struct {
	Name            string  `json:"name"`
	PointsPerSecond float64 `json:"points_per_second"`
	Batch           int     `json:"batch"`
	Failure         string  `json:"failure"`
}

type peers []peer

func (ps peers) String() string {
	texts := make([]string, len(ps))
	for i, p := range ps {
		if texts[i] = fmt.Sprintf("%s %s (%d)", p.Name, si(p.PointsPerSecond), p.Batch); p.Failure != "" {
			texts[i] = p.Name + ": " + p.Failure
		}
	}
	return strings.Join(texts, "; ")
}

type result struct {
	own   throughput.Row
	peers peers
}

func (r result) ratio() float64 {
	fastest := 0.0
	for _, p := range r.peers {
		fastest = max(fastest, p.PointsPerSecond)
	}
	return r.own.PointsPerSecond / fastest
}

func (r race) run(ctx context.Context, c throughput.Case) (result, error) {
	options := engine.Options{Device: r.device}
	own, err := throughput.Measure(ctx, c, throughput.Options{Engine: options, Time: 5 * r.time})
	if err != nil {
		return result{}, err
	}
	p, err := engine.Load(ctx, c.Network, nil, options)
	if err != nil {
		return result{}, err
	}
	outputs, err := p.PredictList(ctx, c.Points)
	if err = errors.Join(err, p.Close()); err != nil {
		return result{}, err
	}
	if own.Precision == engine.Exact {
		return result{own, peers{r.rationals(c, outputs)}}, nil
	}
	found, err := r.inPython(ctx, c, outputs)
	if err == nil && r.device == "cpu" {
		var tape peer
		tape, err = r.tapeMachine(c, outputs)
		found = append(found, tape)
	}
	return result{own, found}, err
}

func (r race) inPython(ctx context.Context, c throughput.Case, outputs *domain.List) (found peers, err error) {
	folder, err := os.MkdirTemp("", "evalgpu-bench")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	net, x, y := filepath.Join(folder, "net.safetensors"), filepath.Join(folder, "x.npy"), filepath.Join(folder, "y.npy")
	if err := errors.Join(c.Network.Save(net), domain.WritePoints(x, c.Points), domain.WritePoints(y, outputs)); err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, r.python, "-W", "ignore", "-c", peersScript, net, x, y, r.device, fmt.Sprint(runtime.GOMAXPROCS(0)), fmt.Sprint(r.time.Seconds()))
	cmd.Stderr = os.Stderr
	text, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("running the peers with %s: %w", r.python, err)
	}
	return found, json.Unmarshal(text, &found)
}
