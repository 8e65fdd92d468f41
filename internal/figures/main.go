// Command figures writes docs/theorems.md and its pictures. It runs the evalgpu commands
// that page.md.tmpl names, and takes every number from their JSON. Run it with `make figures`.
package main

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"
	"text/template"

	"github.com/evalgpu/evalgpu/internal/numeral"
)

//go:embed page.md.tmpl
var source string

func main() {
	log.SetFlags(0)
	text, err := render(shell)
	if err == nil {
		err = os.WriteFile("docs/theorems.md", []byte(text), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// shell runs a command as a reader would type it, and returns its JSON.
func shell(command string) ([]byte, error) {
	log.Print(command)
	cmd := exec.Command("sh", "-c", command+" --json")
	cmd.Stderr = os.Stderr
	return cmd.Output()
}

// render writes the sections first, since the page opens with a count of their rates.
func render(run func(command string) ([]byte, error)) (string, error) {
	var page struct {
		Sections                    string
		Results, Misses             []result
		CloseNominal, CloseMeasured int
	}
	t, err := template.New("page").Funcs(template.FuncMap{
		"run": func(name, title, arguments string) (*experiment, error) {
			e := &experiment{Name: name, Title: title}
			e.Command = fmt.Sprintf("evalgpu %s -o runs/theorems/%s --plot docs/theorems/%[2]s.png", arguments, name)
			output, err := run(e.Command)
			unread := json.Unmarshal(output, e)
			if err == nil || e.onlyRefused() { // a method that cannot reach an error is a finding
				err = unread
			}
			page.Results = append(page.Results, e.Sweeps()...)
			return e, err
		},
		"list":      func(experiments ...*experiment) []*experiment { return experiments },
		"whole":     numeral.Whole[int],
		"number":    number,
		"bound":     bound,
		"tolerance": func() int { return tolerance },
	}).Parse(source)
	if err != nil {
		return "", err
	}
	var sections, whole strings.Builder
	if err := t.ExecuteTemplate(&sections, "sections", nil); err != nil {
		return "", err
	}
	page.Sections = sections.String()
	for _, r := range page.Results {
		if r.Nominal.close() {
			page.CloseNominal++
		}
		if r.Measured.close() {
			page.CloseMeasured++
		}
		if !r.Nominal.close() || !r.Measured.close() {
			page.Misses = append(page.Misses, r)
		}
	}
	err = t.Execute(&whole, page)
	return whole.String(), err
}
