package web

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"anneal/internal/resource"
	"anneal/internal/state"
)

// The measures of a graph, in pixels.
const (
	boxWidth, boxHeight = 190, 52
	columnGap, rowGap   = 56, 14
	tallestColumn       = 12 // boxes; more, as in a large group, go on in the next
	mostBoxes           = 600
)

// graph is one stack's or group's resources, each to the right of those that it waits for.
type graph struct {
	Width, Height int
	Boxes         []*box
	Edges         []string // SVG paths
	Omitted       int
}

type box struct {
	*state.Standing
	X, Y       int
	Name, Kind string
	Opens      bool // it is a nested stack or a group

	layer int // from 1; 0 is not yet known
	needs []*box
}

func newGraph(standings []*state.Standing, within resource.Address) (g graph) {
	byAddress := map[resource.Address]*box{}
	for _, at := range standings {
		switch {
		case at.Address.Parent() != within:
		case len(g.Boxes) == mostBoxes:
			g.Omitted++
		default:
			b := &box{Standing: at, Name: shorten(at.Address.Name(), 22), Kind: shorten(at.Type, 30), Opens: isContainer(at)}
			g.Boxes, byAddress[at.Address] = append(g.Boxes, b), b
		}
	}
	for _, b := range g.Boxes {
		for _, address := range b.Needs {
			if needed := byAddress[address]; needed != nil && !slices.Contains(b.needs, needed) {
				b.needs = append(b.needs, needed)
			}
		}
	}
	g.place()
	for _, b := range g.Boxes {
		for _, needed := range b.needs {
			fromX, fromY, toY := needed.X+boxWidth, needed.Y+boxHeight/2, b.Y+boxHeight/2
			g.Edges = append(g.Edges, fmt.Sprintf("M%d %d C%d %d %d %d %d %d", fromX, fromY, fromX+columnGap/2, fromY, b.X-columnGap/2, toY, b.X, toY))
		}
	}
	return g
}

// depth is marked before it is known, since rows of different runs can name each other in a cycle.
func (b *box) depth() int {
	if b.layer == 0 {
		b.layer = 1
		for _, needed := range b.needs {
			b.layer = max(b.layer, needed.depth()+1)
		}
	}
	return b.layer
}

// pull is the mean height of what a box waits for. Ordering a layer by it keeps edges from crossing.
func (b *box) pull() int {
	sum := 0
	for _, needed := range b.needs {
		sum += needed.Y
	}
	return sum / max(1, len(b.needs))
}

func (g *graph) place() {
	layers := map[int][]*box{}
	for _, b := range g.Boxes {
		layers[b.depth()] = append(layers[b.depth()], b)
	}
	x := 2
	for _, depth := range slices.Sorted(maps.Keys(layers)) {
		slices.SortStableFunc(layers[depth], func(a, b *box) int { return cmp.Compare(a.pull(), b.pull()) })
		for column := range slices.Chunk(layers[depth], tallestColumn) {
			for row, b := range column {
				b.X, b.Y = x, 2+row*(boxHeight+rowGap)
				g.Width, g.Height = x+boxWidth+2, max(g.Height, b.Y+boxHeight+2)
			}
			x += boxWidth + columnGap
		}
	}
}
