module github.com/evalgpu/evalgpu

go 1.26
