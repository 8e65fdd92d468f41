// Package progress lets long work tell whoever started it how far it is.
package progress

import "context"

// A Listener hears that done of total units of a stage are finished.
// It may be called from several goroutines at once.
type Listener func(stage string, done, total int64)

type key struct{}

// With returns a context whose work reports to listen.
func With(ctx context.Context, listen Listener) context.Context {
	return context.WithValue(ctx, key{}, listen)
}

// Report tells the context's listener, if it has one.
func Report(ctx context.Context, stage string, done, total int64) {
	if listen, ok := ctx.Value(key{}).(Listener); ok {
		listen(stage, done, total)
	}
}

// Quiet returns a context whose work reports to nobody.
func Quiet(ctx context.Context) context.Context {
	return With(ctx, func(string, int64, int64) {})
}
