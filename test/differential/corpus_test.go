//go:build differential

package differential

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var (
	corpusDir = flag.String("corpus", "", "the directory that holds INDEX.tsv and the templates")
	cacheDir  = flag.String("cache", "", "where to keep what each side built; Heat's is not built again")
	atOnce    = flag.Int("at-once", 3, "how many templates to work on at a time")
)

// sample is one row of the corpus's index.
type sample struct {
	Path         string   `json:"path"`
	Environments []string `json:"environments"`

	name    string // Path within the corpus
	builtin bool   // it uses only types that come with Heat
	bundle  bundle
}

// bundle is a template as Heat's client would send it.
type bundle struct {
	Template    json.RawMessage   `json:"template"`
	Environment json.RawMessage   `json:"environment"`
	Files       map[string]string `json:"files"`

	Unreadable string `json:"unreadable,omitempty"` // why the client gave up
}

func readCorpus(t *testing.T) []*sample {
	if *corpusDir == "" {
		t.Fatal("name the corpus with -corpus DIR")
	}
	dir, err := filepath.Abs(*corpusDir)
	must(t, err)
	index, err := os.ReadFile(filepath.Join(dir, "INDEX.tsv"))
	must(t, err)
	reader := csv.NewReader(bytes.NewReader(index))
	reader.Comma = '\t'
	rows, err := reader.ReadAll()
	must(t, err)

	var samples []*sample
	for _, row := range rows[1:] {
		column := func(name string) string { return row[slices.Index(rows[0], name)] }
		s := &sample{name: column("path"), Path: filepath.Join(dir, column("path")), builtin: column("all_builtin") == "yes"}
		for file := range strings.SplitSeq(column("environment"), ",") {
			if file != "-" {
				s.Environments = append(s.Environments, filepath.Join(dir, file))
			}
		}
		samples = append(samples, s)
	}
	pack(t, samples)
	return samples
}

func pack(t *testing.T, samples []*sample) {
	client := exec.CommandContext(t.Context(), "/usr/bin/python3", "-B", "bundle.py")
	client.Stdin, client.Stderr = bytes.NewReader(encode(t, samples)), os.Stderr
	output, err := client.Output()
	must(t, err)
	bundles := json.NewDecoder(bytes.NewReader(output))
	for _, s := range samples {
		must(t, bundles.Decode(&s.bundle))
	}
}

// testName has no slash, so that -run can choose a template by any part of its path.
func (s *sample) testName() string { return strings.ReplaceAll(s.name, "/", ".") }

// flags names the template, its environments and its parameters to anneal.
func (s *sample) flags(parameters map[string]string) []string {
	flags := []string{"-t", s.Path}
	for _, file := range s.Environments {
		flags = append(flags, "-e", file)
	}
	for name, text := range parameters {
		flags = append(flags, "-p", name+"="+text)
	}
	return flags
}

// foreignTypes start the names of Heat's types that anneal does not set out to run.
var foreignTypes = []string{
	"AWS::", "OS::Barbican::", "OS::Blazar::", "OS::Keystone::", "OS::Magnum::", "OS::Mistral::", "OS::Monasca::",
	"OS::Zaqar::", "OS::Zun::", "OS::Neutron::Firewall", "OS::Nova::HostAggregate",
	"OS::Cinder::VolumeType", "OS::Cinder::EncryptedVolumeType", "OS::Designate::Domain", "OS::Designate::Record",
}

func isForeign(typeName string) bool {
	return typeName != "OS::Designate::RecordSet" &&
		slices.ContainsFunc(foreignTypes, func(prefix string) bool { return strings.HasPrefix(typeName, prefix) })
}

func encode(t *testing.T, v any) []byte {
	t.Helper()
	data, err := json.MarshalIndent(v, "", " ")
	must(t, err)
	return data
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
