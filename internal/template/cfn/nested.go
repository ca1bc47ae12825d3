package cfn

import (
	"errors"
	"slices"
	"strings"

	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/value"
)

const stackType = "AWS::CloudFormation::Stack"

// nesting finds the template of one AWS::CloudFormation::Stack.
type nesting struct {
	*library
	lineage  []string
	pos      source.Pos
	url      expr
	compiled map[string]compiledFile // by path
}

type compiledFile struct {
	template    *template.Template
	diagnostics source.Diagnostics
}

func (c *compiler) nested(resource source.Pair) func(template.Scope) *template.Template {
	url := resource.Value.Get("Properties").Get("TemplateURL")
	if url == nil {
		c.fail(resource.KeyPos, "give a path from this file, s3://BUCKET/KEY or an https URL", "%s needs property \"TemplateURL\"", stackType)
		return func(template.Scope) *template.Template { return nil }
	}
	at := site{name: "TemplateURL", pos: url.Pos}
	n := &nesting{
		library: c.library, lineage: c.lineage, pos: url.Pos, compiled: map[string]compiledFile{},
		url: resolving(c.apply(at, oneString("it"), url), url, false),
	}
	return n.find
}

func (n *nesting) find(scope template.Scope) *template.Template {
	e, offline := &evaluation{Scope: scope}, scope.Stack().Region.IsUnknown()
	url := n.url(e)
	switch {
	case url.IsUnknown() && offline:
		scope.Report(source.Warnf(n.pos, "the nested template was not checked, since its TemplateURL is not known yet").WithHint(planChecksIt))
	case e.failed:
	case url.IsUnknown() || e.usedResource:
		scope.Report(source.Errorf(n.pos, "TemplateURL cannot depend on a resource, since the plan reads the nested template").
			WithHint("make it from parameters, or give a path from this file"))
	case url.IsSecret():
		scope.Report(source.Errorf(n.pos, "TemplateURL cannot depend on a secret, since messages name the file").WithHint("remove NoEcho from its parameters"))
	default:
		return n.load(scope, url, offline)
	}
	return nil
}

const planChecksIt = "`anneal plan` checks it"

func (n *nesting) load(scope template.Scope, url value.Value, offline bool) *template.Template {
	path, err := n.files.Locate(n.lineage[len(n.lineage)-1], url.Str())
	if err != nil {
		scope.Report(site{name: "TemplateURL", pos: n.pos}.diagnose(err))
		return nil
	}
	if i := slices.Index(n.lineage, path); i >= 0 {
		scope.Report(source.Errorf(n.pos, "these templates nest each other in a cycle: %s -> %s", strings.Join(n.lineage[i:], " -> "), path))
		return nil
	}
	data, err := n.files.Read(path)
	switch {
	case offline && errors.Is(err, source.ErrOffline):
		scope.Report(source.Warnf(n.pos, "the nested template %s was not checked, since it would have to be fetched", path).WithHint(planChecksIt))
		return nil
	case err != nil:
		scope.Report(source.Errorf(n.pos, "cannot read %s: %v", path, err))
		return nil
	}
	file, done := n.compiled[path]
	if !done && n.nodes <= source.MaxNodes { // past the limit, it has been said
		c := &compiler{library: n.library, lineage: slices.Clone(n.lineage)}
		file.template = c.compile(path, data)
		file.diagnostics = c.diagnostics
		n.compiled[path] = file
	}
	for _, d := range file.diagnostics {
		scope.Report(d)
	}
	return file.template
}
