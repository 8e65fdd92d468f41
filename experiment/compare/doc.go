// Package compare asks whether gradient descent finds what the theorems construct.
//
// A [Comparison] makes a network in each of several ways, at one size or many, over several seeds, and
// measures them all by [sup.Measure] with the same options. It is an experiment of the
// package tasks, which runs it. [Summarize] then reads its folder.
package compare
