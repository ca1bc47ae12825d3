package view

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"anneal/internal/resource"
	"anneal/internal/state"
)

// Graph is a stack's resources and what each waits for.
type Graph struct {
	Nodes []*GraphNode `json:"nodes"`

	top []*GraphNode
}

// GraphNode is one resource. What a nested stack or group waits for is not repeated on its contents.
type GraphNode struct {
	Address   resource.Address   `json:"address"`
	Type      string             `json:"type"`
	DependsOn []resource.Address `json:"depends_on"`

	id        string
	container bool
	contents  []*GraphNode
	targets   []*GraphNode
}

// NewGraph returns the graph of stored objects.
func NewGraph(objects []state.Object) *Graph {
	g := &Graph{Nodes: []*GraphNode{}}
	objects = inTreeOrder(objects)
	byKey, containers := map[int64]*GraphNode{}, map[resource.Address]state.Object{}
	for i, o := range objects {
		node := &GraphNode{Address: o.Address, Type: o.Type, DependsOn: []resource.Address{}, id: fmt.Sprintf("n%d", i), container: o.Form != state.Plain}
		g.Nodes, byKey[o.Key] = append(g.Nodes, node), node
		if parent, nested := containers[o.Address.Parent()]; nested {
			byKey[parent.Key].contents = append(byKey[parent.Key].contents, node)
		} else {
			g.top = append(g.top, node)
		}
		if node.container {
			containers[o.Address] = o
		}
	}
	for _, o := range objects {
		node, inherited := byKey[o.Key], containers[o.Address.Parent()].DependsOn
		for _, key := range o.DependsOn {
			if target := byKey[key]; target != nil && !slices.Contains(inherited, key) {
				node.targets, node.DependsOn = append(node.targets, target), append(node.DependsOn, target.Address)
			}
		}
	}
	return g
}

// notation is how one graph language writes each thing, given a node's id and label.
type notation struct {
	label           func(name, typeName string) string
	node, open, end string
	edge            string
}

func (g *Graph) write(w io.Writer, n notation) {
	var write func(nodes []*GraphNode, margin string)
	write = func(nodes []*GraphNode, margin string) {
		for _, node := range nodes {
			label := n.label(oneLine(node.Address.Name()), oneLine(node.Type))
			if !node.container {
				fmt.Fprintf(w, margin+n.node+"\n", node.id, label)
				continue
			}
			fmt.Fprintf(w, margin+n.open+"\n", node.id, label)
			write(node.contents, margin+"  ")
			fmt.Fprintln(w, margin+n.end)
		}
	}
	write(g.top, "  ")
	for _, node := range g.Nodes {
		for _, target := range node.targets {
			fmt.Fprintf(w, "  "+n.edge+"\n", node.id, target.id)
		}
	}
}

// Mermaid writes the graph as a Mermaid flowchart.
func (g *Graph) Mermaid(w io.Writer) {
	fmt.Fprintln(w, "flowchart RL")
	g.write(w, notation{
		label: func(name, typeName string) string { return mermaidText(name) + "<br>" + mermaidText(typeName) },
		node:  `%s["%s"]`, open: `subgraph %s["%s"]`, end: "end", edge: "%s --> %s",
	})
}

// mermaidText writes all that Mermaid could take for markup as entities.
func mermaidText(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" -_.:/", r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	return out.String()
}

// DOT writes the graph for Graphviz, where an edge cannot end at a cluster, so each holds a node that stands for it.
func (g *Graph) DOT(w io.Writer) {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;").Replace
	fmt.Fprintln(w, "digraph {\n  rankdir=RL\n  node [shape=box]")
	g.write(w, notation{
		label: func(name, typeName string) string { return escape(name) + `\n` + escape(typeName) },
		node:  `%s [label="%s"]`, open: `subgraph cluster_%[1]s { %[1]s [label="%[2]s", shape=folder]`, end: "}", edge: "%s -> %s",
	})
	fmt.Fprintln(w, "}")
}
