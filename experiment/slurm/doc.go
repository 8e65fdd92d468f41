// Package slurm runs an experiment's tasks as a job array, through sbatch.
//
// The cluster's nodes must see the experiment's folder, the working directory and
// the program at the same paths as the machine that submits.
package slurm
