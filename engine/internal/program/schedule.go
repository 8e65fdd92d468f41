package program

import (
	"cmp"
	"os"
	"slices"
)

// schedule puts the tasks into stages, whose tasks do not read each other.
func (p *Program) schedule(teams int) [][]task {
	tasks := p.tasks()
	if teams == 1 && os.Getenv("ORDER") == "dfs" {
		return p.depthFirst(tasks)
	}
	// Each task comes as late as it can, so that its value is held briefly.
	beforeEnd := make([]int, len(p.Neurons)+len(p.lists))
	var stages [][]task
	for _, t := range slices.Backward(tasks) {
		stage := 0
		for _, value := range t.writes {
			stage = max(stage, beforeEnd[value])
		}
		for _, value := range t.reads {
			beforeEnd[value] = max(beforeEnd[value], stage+1)
		}
		if stage == len(stages) {
			stages = append(stages, nil)
		}
		stages[stage] = append(stages[stage], t)
	}
	slices.Reverse(stages)
	for _, stage := range stages {
		slices.Reverse(stage)
	}
	if teams == 1 { // nothing runs side by side, so a slot is free as soon as it is read
		return slices.Collect(slices.Chunk(slices.Concat(stages...), 1))
	}
	return stages
}

func (p *Program) depthFirst(tasks []task) [][]task {
	writer := map[int32]int{}
	for i, t := range tasks {
		for _, v := range t.writes {
			writer[v] = i
		}
	}
	done := make([]bool, len(tasks))
	var stages [][]task
	var visit func(v int32)
	visit = func(v int32) {
		i, ok := writer[v]
		if !ok || done[i] {
			return
		}
		done[i] = true
		for _, r := range tasks[i].reads {
			visit(r)
		}
		stages = append(stages, tasks[i:i+1])
	}
	for _, v := range p.Outputs {
		visit(v)
	}
	return stages
}

// deal shares a stage among the teams, the longest task first to the idlest team.
func deal(stage []task, teams int) [][]task {
	hands, load := make([][]task, teams), make([]int, teams)
	slices.SortStableFunc(stage, func(a, b task) int { return cmp.Compare(b.cost, a.cost) })
	for _, t := range stage {
		idlest := slices.Index(load, slices.Min(load))
		hands[idlest], load[idlest] = append(hands[idlest], t), load[idlest]+t.cost
	}
	return hands
}
