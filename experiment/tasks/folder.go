package tasks

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/evalgpu/evalgpu/internal/atomicfile"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/internal/version"
)

const (
	manifestName  = "experiment.json"
	format        = "evalgpu-experiment"
	formatVersion = 1
)

type manifest struct {
	Format  string          `json:"format"`
	Version int             `json:"version"`
	Evalgpu string          `json:"evalgpu"`
	Kind    string          `json:"kind"`
	Request json.RawMessage `json:"request"`
	Tasks   []string        `json:"tasks"`
}

// A Folder holds one experiment and whatever results it has so far.
type Folder struct {
	Dir        string
	Experiment Experiment
	// Version is that of the evalgpu that began the experiment.
	Version string
	names   []string
}

// Create makes dir the folder of e, or opens it if it is that already. It refuses a
// folder that holds anything else.
func Create(ctx context.Context, dir string, e Experiment) (*Folder, error) {
	if isNil(e) {
		return nil, refusal.Errorf("an experiment is missing")
	}
	if err := e.Validate(); err != nil {
		return nil, err
	}
	request, err := json.Marshal(e)
	if err != nil {
		return nil, refusal.Errorf("the request cannot be recorded: %w", err)
	}
	wanted := manifest{format, formatVersion, version.String(), e.Kind(), request, namesOf(e.Tasks())}
	if err := checkNames(wanted.Tasks); err != nil {
		return nil, err
	}
	if err := initialize(ctx, dir, wanted); err != nil {
		return nil, err
	}
	found, err := readManifest(dir)
	if err != nil {
		return nil, err
	}
	if why := found.differsFrom(e); why != "" {
		return nil, refusal.Errorf("%s holds a different experiment: %s. Repeat its command to resume it, or choose another folder", dir, why)
	}
	return &Folder{dir, e, found.Evalgpu, found.Tasks}, nil
}

// Open reads the experiment in dir. The kinds are empty experiments, and the
// request is decoded into the one that fits.
func Open(dir string, kinds ...Experiment) (*Folder, error) {
	m, err := readManifest(dir)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(kinds, func(e Experiment) bool { return !isNil(e) && e.Kind() == m.Kind })
	if i < 0 {
		return nil, refusal.Errorf("%s holds an experiment of the kind %q, which cannot be read here", dir, m.Kind)
	}
	if err := m.decode(kinds[i]); err != nil {
		return nil, refusal.Errorf("the request in %s, from evalgpu %s, cannot be read: %w", filepath.Join(dir, manifestName), m.Evalgpu, err)
	}
	return &Folder{dir, kinds[i], m.Evalgpu, m.Tasks}, nil
}

func isNil(e Experiment) bool {
	v := reflect.ValueOf(e)
	return e == nil || v.Kind() == reflect.Pointer && v.IsNil()
}

// Validate refuses a folder that did not come from [Create] or [Open].
func (f *Folder) Validate() error {
	if f == nil || f.names == nil || isNil(f.Experiment) {
		return refusal.Errorf("an experiment's folder is missing; get one from tasks.Create or tasks.Open")
	}
	return nil
}

// initialize writes the manifest, unless dir has one.
func initialize(ctx context.Context, dir string, m manifest) error {
	path := filepath.Join(dir, manifestName)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return refusal.Errorf("cannot make the experiment's folder: %w", err)
	}
	entries, err := os.ReadDir(dir)
	if err != nil || exists(path) { // in this order, since another process may be filling the folder
		return err
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			return refusal.Errorf("%s has files that belong to no experiment, such as %s; choose a new or empty folder", dir, entry.Name())
		}
	}
	release, err := claim(ctx, filepath.Join(dir, ".lock"), true)
	if err != nil {
		return refusal.Errorf("cannot write in %s: %w", dir, err)
	}
	defer release()
	if exists(path) {
		return nil
	}
	return writeJSON(path, m)
}

func readManifest(dir string) (m manifest, err error) {
	path := filepath.Join(dir, manifestName)
	switch err = readJSON(path, &m); {
	case errors.Is(err, fs.ErrNotExist):
		return m, refusal.Errorf("there is no experiment in %s: it has no %s", dir, manifestName)
	case m.Format == format && m.Version > formatVersion:
		return m, refusal.Errorf("%s has version %d of the format, and this evalgpu reads up to %d; use evalgpu %s or later", dir, m.Version, formatVersion, m.Evalgpu)
	case err != nil:
		return m, refusal.Errorf("cannot read %s: %w", path, err)
	case m.Format != format:
		return m, refusal.Errorf("%s was not written by evalgpu; choose another folder", path)
	}
	return m, checkNames(m.Tasks)
}

func (m manifest) decode(into Experiment) error {
	decoder := json.NewDecoder(bytes.NewReader(m.Request))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return err
	}
	if err := into.Validate(); err != nil {
		return err
	}
	if !slices.Equal(namesOf(into.Tasks()), m.Tasks) {
		return errors.New("it does not give the tasks that are listed with it")
	}
	return nil
}

// differsFrom names a difference from e, or returns "". The stored request passes
// through e's type first, so that a field added since then counts as unset.
func (m manifest) differsFrom(e Experiment) string {
	if m.Kind != e.Kind() {
		return fmt.Sprintf("it was made by %s", m.Kind)
	}
	stored := reflect.New(reflect.TypeOf(e).Elem()).Interface().(Experiment)
	if err := m.decode(stored); err != nil {
		return fmt.Sprintf("its request, from evalgpu %s, cannot be read (%v)", m.Evalgpu, err)
	}
	if heir, ok := e.(interface{ Inherit(begun Experiment) }); ok {
		heir.Inherit(stored)
	}
	return difference("the request", stored, e)
}

func namesOf(tasks []Task) []string {
	names := make([]string, len(tasks))
	for i, task := range tasks {
		names[i] = task.Name
	}
	return names
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func readJSON(path string, into any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

func writeJSON(path string, value any) error {
	return atomicfile.Write(path, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	})
}
