// Package report makes the tables and figures of results, as the command saves them.
//
// [Open] and [Of] read the folder of a sweep, a comparison, a regression or a measurement
// in parts, and [Overlay] joins several. The functions named …Figure draw results that have no folder.
package report
