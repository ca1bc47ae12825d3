package engine_test

import (
	"errors"
	"strings"
	"testing"

	"anneal/internal/engine"
	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/template/cfn"
)

// named is a request for any stack, in the language that has exports.
func (w *world) named(stack, text string) engine.Request {
	w.engine.Compile = cfn.Compile
	request := w.request("")
	request.Stack = stack
	request.Define = func(*template.Definition) (*template.Definition, error) {
		return &template.Definition{Root: "stack.yaml", Files: source.FromMemory(map[string]string{"stack.yaml": text})}, nil
	}
	return request
}

func (w *world) upNamed(stack, text string) error {
	_, err := w.engine.Up(w.ctx, w.named(stack, text))
	return err
}

func exporter(label, more string) string {
	return "Resources:\n  It: {Type: Test::Thing, Properties: {label: " + label + more + "}}\nOutputs:\n  Id: {Value: !Ref It, Export: {Name: shared}}\n"
}

const (
	importer = "Resources:\n  It: {Type: Test::Thing, Properties: {label: user, colour: !ImportValue shared}}\n"
	loner    = "Resources:\n  It: {Type: Test::Thing, Properties: {label: user}}\n"
)

func TestAnExportInUseNeitherChangesNorGoes(t *testing.T) {
	inWorld(t, func(w *world) {
		w.expectError(w.upNamed("user", importer), "stack.yaml:2", `no other stack in this state exports "shared"`)
		w.must(w.upNamed("base", exporter("base", "")))
		w.must(w.upNamed("user", importer))
		w.equal("the import", w.only("user").get("colour"), w.only("base").id)

		w.expectError(w.upNamed("twin", exporter("twin", "")), `the stack base exports "shared" already`)
		w.expectError(w.upNamed("base", exporter("base", ", slot: other")), `"shared" would change`, "imported by user")
		w.expectError(w.upNamed("base", loner), `"shared" cannot go`)
		w.expectError(w.engine.Down(w.ctx, w.named("base", "")), `"shared" cannot go while it is imported by user`)
		w.expectWrites()
		w.must(w.upNamed("base", exporter("base", ", colour: red")))

		w.must(w.upNamed("user", loner))
		w.must(w.engine.Down(w.ctx, w.named("base", "")))
		w.expectThings("user")
	})
}

func TestAFailedRunKeepsItsOldImportsAndWithholdsItsNewExports(t *testing.T) {
	inWorld(t, func(w *world) {
		w.expectError(w.upNamed("base", exporter("base", ", colour: invalid")), "no colour")
		w.expectError(w.upNamed("user", importer), "no value until a run of base completes")
		w.must(w.upNamed("base", exporter("base", "")))
		w.must(w.upNamed("user", importer))

		w.once("update", "user", refuse)
		w.expectError(w.upNamed("user", loner), "refuses")
		w.expectError(w.engine.Down(w.ctx, w.named("base", "")), "imported by user")
	})
}

func TestAnExportedObjectThatWasDeletedByHandIsMadeAgain(t *testing.T) {
	inWorld(t, func(w *world) {
		w.must(w.upNamed("base", exporter("base", "")))
		w.must(w.upNamed("user", importer))
		delete(w.things, w.only("base").id)
		w.must(w.upNamed("base", exporter("base", "")))
		w.expectError(errors.New(w.plan.Warnings.Error()), "may change; run up on user afterwards")
		w.must(w.upNamed("user", importer))
		w.equal("the import", w.only("user").get("colour"), w.only("base").id)
	})
}

func TestTwoStacksCannotRaceForAnExport(t *testing.T) {
	for name, race := range map[string]func(w *world) error{
		"it goes while an importer is approved": func(w *world) error {
			request := w.named("user", importer)
			request.Approve = func(*engine.Plan) error { return w.engine.Down(w.ctx, w.named("base", "")) }
			_, err := w.engine.Up(w.ctx, request)
			return err
		},
		"it is imported while its delete is approved": func(w *world) error {
			request := w.named("base", "")
			request.Approve = func(*engine.Plan) error { return w.upNamed("user", importer) }
			return w.engine.Down(w.ctx, request)
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.must(w.upNamed("base", exporter("base", "")))
				w.expectError(race(w), `"shared" since the plan was made`)
				w.equal("both stand, or neither", len(w.things)%2, 0)
			})
		})
	}
}

func TestAReplacedObjectFollowsItsOwnPolicy(t *testing.T) {
	for policies, left := range map[string][]string{
		"DeletionPolicy: Retain":               {"new"},
		"UpdateReplacePolicy: Retain":          {"old"},
		"DeletionPolicy: RetainExceptOnCreate": {"new"},
	} {
		t.Run(policies, func(t *testing.T) {
			inWorld(t, func(w *world) {
				for _, label := range []string{"old", "new"} {
					w.must(w.upNamed("s", "Resources:\n  It: {Type: Test::Thing, "+policies+", Properties: {label: "+label+", slot: "+label+"}}\n"))
				}
				w.must(w.engine.Down(w.ctx, w.named("s", "")))
				w.expectThings(left...)
			})
		})
	}
}

func TestRetainExceptOnCreateLetsARollbackDelete(t *testing.T) {
	inWorld(t, func(w *world) {
		w.rollback = true
		w.expectError(w.upNamed("s", `Resources:
  Kept: {Type: Test::Thing, DeletionPolicy: Retain, Properties: {label: kept}}
  Undone: {Type: Test::Thing, DeletionPolicy: RetainExceptOnCreate, Properties: {label: undone}}
  Bad: {Type: Test::Thing, DependsOn: [Kept, Undone], Properties: {label: bad, colour: invalid}}
`), "no colour")
		w.expectThings("kept")
	})
}

func TestAVanishedExportIsMendedEvenAfterAFailedUpdate(t *testing.T) {
	inWorld(t, func(w *world) {
		w.must(w.upNamed("base", exporter("base", "")))
		w.must(w.upNamed("user", importer))
		w.expectError(w.upNamed("base", exporter("base", ", colour: invalid")), "no colour")
		delete(w.things, w.only("base").id)
		w.must(w.upNamed("base", exporter("base", "")))
	})
}

func TestAnUpdateInPlaceThatMayMoveAnExportOnlyWarns(t *testing.T) {
	inWorld(t, func(w *world) {
		coloured := func(colour string) string {
			return strings.Replace(exporter("base", ", colour: "+colour), "!Ref It", "!GetAtt It.colour", 1)
		}
		w.must(w.upNamed("base", coloured("red")))
		w.must(w.upNamed("user", importer))
		w.must(w.upNamed("base", coloured("blue")))
		w.expectError(errors.New(w.plan.Warnings.Error()), "may change; run up on user afterwards")
	})
}

func TestStacksCannotImportFromEachOther(t *testing.T) {
	inWorld(t, func(w *world) {
		w.must(w.upNamed("base", exporter("base", "")))
		w.must(w.upNamed("user", importer+"Outputs:\n  Id: {Value: !Ref It, Export: {Name: back}}\n"))
		w.expectError(w.upNamed("base", exporter("base", ", colour: !ImportValue back")), "which imports from this stack")
	})
}

func TestRetainHoldsEvenIfTheRunThatAddedItFailed(t *testing.T) {
	for name, more := range map[string]string{"before its turn": "DependsOn: First, Properties: {label: data}", "in its turn": "Properties: {label: data, colour: invalid}"} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.must(w.upNamed("s", "Resources:\n  First: {Type: Test::Thing, Properties: {label: first}}\n  Data: {Type: Test::Thing, Properties: {label: data}}\n"))
				w.expectError(w.upNamed("s", "Resources:\n  First: {Type: Test::Thing, Properties: {label: first, colour: invalid}}\n"+
					"  Data: {Type: Test::Thing, DeletionPolicy: Retain, "+more+"}\n"), "no colour")
				w.must(w.engine.Down(w.ctx, w.named("s", "")))
				w.expectThings("data")
			})
		})
	}
}
