//go:build !lab

package e2e

import (
	"io/fs"
	"os"
	"slices"
	"testing"
)

// exampleUse is one way to run files under examples/.
type exampleUse struct {
	template, environment string
	others                []string // what the template includes, or the trial reads
	try                   func(w *world, definition []string)
}

// Those for AWS are only validated here. test/awse2e deploys them.
var exampleUses = []exampleUse{
	{template: "aws-cluster/network.yaml", try: (*world).validates},
	{template: "aws-cluster/nodes.yaml", try: (*world).validates},
	{template: "cluster/aws.yaml", try: (*world).validates},
	{template: "cluster/cluster.yaml", try: (*world).comesAndGoes},
	{template: "cluster/hosts.yaml", try: (*world).listsHosts},
	{template: "cluster/private.yaml", try: (*world).comesAndGoes},
	{template: "fleet/stack.yaml", others: []string{"fleet/node.yaml"}, try: (*world).comesAndGoes},
	{template: "lb-ports/one-port/stack.yaml", environment: "lb-ports/one-port/env.yaml", others: []string{"lb-ports/one-port/webserver.yaml", "lb-ports/on-heat.yaml"}, try: (*world).comesAndGoesAsOnHeat},
	{template: "lb-ports/two-ports/stack.yaml", environment: "lb-ports/two-ports/env.yaml", others: []string{"lb-ports/two-ports/webserver.yaml"}, try: (*world).comesAndGoes},
	{template: "values/stack.yaml", others: []string{"values/item.yaml"}, try: (*world).comesAndGoes},
	{template: "wait/stack.yaml", try: (*world).comesOnASignal},
	{template: "zones/stack.yaml", try: (*world).comesAndGoes},
}

// examplePlaybook needs Ansible, so test/play runs it.
const examplePlaybook = "cluster/ping.yml"

func TestExamples(t *testing.T) {
	t.Parallel()
	for _, use := range exampleUses {
		t.Run(use.template, func(t *testing.T) {
			definition := []string{"-t", example(use.template)}
			if use.environment != "" {
				definition = append(definition, "-e", example(use.environment))
			}
			use.try(newWorld(t), definition)
		})
	}
}

func TestNoExampleIsLeftOut(t *testing.T) {
	covered := []string{examplePlaybook}
	for _, use := range exampleUses {
		covered = append(append(covered, use.template, use.environment), use.others...)
	}
	must(t, fs.WalkDir(os.DirFS(example("")), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !slices.Contains(covered, path) {
			t.Errorf("no test runs examples/%s: add it to exampleUses", path)
		}
		return err
	}))
}

func (w *world) validates(definition []string) {
	w.equal("warnings", w.succeeds(append([]string{"validate"}, definition...)...).stderr, "")
}

func (w *world) listsHosts(definition []string) {
	w.validates(definition)
	w.succeeds(append([]string{"inventory"}, definition...)...)
}

func (w *world) comesAndGoes(definition []string) {
	w.succeeds(append([]string{"up", "demo", "--yes"}, definition...)...)
	w.expectSettled("demo", definition...)
	w.down("demo")
}

func (w *world) comesAndGoesAsOnHeat(definition []string) {
	w.comesAndGoes(definition)
	w.comesAndGoes(append(definition, "-e", example("lb-ports/on-heat.yaml")))
}

// comesOnASignal reports in the place of the guest, which does not boot.
func (w *world) comesOnASignal(definition []string) {
	up := w.command(append([]string{"up", "demo", "--yes"}, definition...)...)
	must(w.T, up.Start())
	w.Cleanup(func() { _ = up.Process.Kill() }) // if the test ends early
	w.cloud.await("the handle to take a report", func() bool { return w.run("signal", "demo", "handle").code == 0 })
	w.equal("the exit code of up", w.wait(up).code, 0)
	w.expectSettled("demo", definition...)
	w.down("demo")
}
