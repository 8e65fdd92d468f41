// Package sweep measures the error of constructed networks against their size, and
// sets the fitted rate beside the one that the theorems predict.
//
// A [Sweep] is an experiment of the package tasks, which runs it. [Summarize] then
// reads its folder.
package sweep
