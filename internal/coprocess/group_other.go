//go:build !unix

package coprocess

import (
	"os"
	"syscall"
)

// Here the processes that a program starts are its own to end.

func ownGroup() *syscall.SysProcAttr { return nil }

func killGroup(*os.Process) {}
