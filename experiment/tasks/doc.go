// Package tasks runs an experiment as a list of independent tasks, and keeps their
// results in a folder.
//
// The folder records the whole request, so it alone is enough to go on with the
// experiment or to report on it. Any number of processes may work in one folder,
// and any of them may be killed at any moment: a result is written whole or not at
// all, and a task is claimed by a file lock that ends with its process.
//
// docs/experiments.md describes the folder's format.
package tasks
