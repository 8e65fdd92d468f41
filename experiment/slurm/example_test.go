package slurm_test

import (
	"context"
	"fmt"
	"log"

	"github.com/evalgpu/evalgpu/experiment/slurm"
	"github.com/evalgpu/evalgpu/experiment/sweep"
	"github.com/evalgpu/evalgpu/experiment/tasks"
)

func ExampleRun() {
	folder, err := tasks.Open("runs/cusp", &sweep.Sweep{})
	if err != nil {
		log.Fatal(err)
	}
	o := slurm.Options{Command: []string{"evalgpu", "work", folder.Dir}, Args: []string{"--partition=gpu", "--gres=gpu:1"}}
	if err := slurm.Run(context.Background(), folder, o); err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(folder.Missing(nil)), "tasks are missing")
}
