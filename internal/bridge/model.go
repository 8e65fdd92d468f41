package bridge

import (
	"context"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/internal/progress"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
	"github.com/evalgpu/evalgpu/network/netfile"
)

// Failure returns the message for an error.
func Failure(ctx context.Context, err error) Message {
	return Message{"error": progress.Respell(ctx, err.Error()), "bad_input": refusal.Is(err)}
}

// ServeModel loads a network, sends its size, and then answers requests for its outputs or its weights until the link ends.
func (l *Link) ServeModel(ctx context.Context, path string) error {
	net, err := netfile.Load(path)
	if err != nil {
		return l.Send(Failure(ctx, err))
	}
	m := &model{Network: net}
	err = l.Send(Message{"network": net.Size(), "outputs": net.Outputs()})
	for err == nil {
		err = l.answer(ctx, m)
	}
	return err
}

func (l *Link) answer(ctx context.Context, m *model) (err error) {
	var request struct {
		Points  int
		Weights bool
	}
	if err := l.Receive(&request); err != nil {
		return err
	}
	points := &domain.List{Dims: m.Inputs, Coordinates: make([]float64, request.Points*m.Inputs)}
	if err := l.receiveArray(points.Coordinates); err != nil {
		return err
	}
	var arrays [][]float64
	if request.Weights {
		arrays, err = m.weights()
	} else {
		arrays, err = m.outputs(ctx, points)
	}
	if err != nil {
		return l.Send(Failure(ctx, err))
	}
	return l.Send(Message{}, arrays...)
}

// A model is compiled when it is first run.
type model struct {
	*network.Network
	program *engine.Program
}

func (m *model) outputs(ctx context.Context, points *domain.List) (_ [][]float64, err error) {
	if m.program == nil {
		if m.program, err = engine.Load(ctx, m.Network, nil, engine.Options{}); err != nil {
			return nil, err
		}
	}
	y, err := m.program.PredictList(ctx, points)
	if err != nil {
		return nil, err
	}
	return [][]float64{y.Coordinates}, nil
}

// weights returns four arrays for each layer: the rows, the columns and the values of its nonzeros, and its biases.
func (m *model) weights() (arrays [][]float64, err error) {
	if !m.FitsFloat64() {
		return nil, refusal.Errorf("the network holds words of more than 53 bits, which float64 gets wrong; call the model itself, which runs exactly, or construct it without `WordBits`")
	}
	for _, layer := range m.Layers {
		var rows, columns, values, biases []float64
		for row := range layer.Outputs() {
			for i := int(layer.Start[row]); i < int(layer.Start[row+1]); i++ {
				rows, columns, values = append(rows, float64(row)), append(columns, float64(layer.Columns[i])), append(values, layer.Weights.Float64(i))
			}
			biases = append(biases, layer.Bias.Float64(row))
		}
		arrays = append(arrays, rows, columns, values, biases)
	}
	return arrays, nil
}
