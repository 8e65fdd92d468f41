// Package sweep measures the error of constructed and trained networks against their size,
// and sets each fitted rate beside the one that is predicted.
//
// A [Sweep] is an experiment of the package tasks, which runs it. [Summarize] then
// reads its folder.
package sweep
