package ec2

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"anneal/internal/resource"
	"anneal/internal/value"
)

// identifier is a type's Identify.
type identifier = func(context.Context, resource.Object) (string, error)

// byPlace identifies an object whose id follows from its inputs. CloudFormation made up
// ids for some of these, which tell nothing. One that does name a place must name this one.
func byPlace(idOf func(value.Value) string) identifier {
	return func(_ context.Context, obj resource.Object) (string, error) {
		id := idOf(obj.Inputs)
		parts := append(strings.Split(id, "|"), "IGW") // as in IGW|vpc-1
		foreign := func(part string) bool { return !slices.Contains(parts, canonicalBlock(part)) }
		if strings.Contains(obj.ID, "|") && slices.ContainsFunc(strings.Split(obj.ID, "|"), foreign) {
			return "", fmt.Errorf("the template describes %s, not %s", id, obj.ID)
		}
		return id, nil
	}
}

// firstPart identifies an object by the start of a joined id, such as vpc-cidr-assoc-1|vpc-1.
func firstPart(_ context.Context, obj resource.Object) (string, error) {
	return firstParts([]resource.Object{obj})[0], nil
}

// wildcards makes a filter take a name literally.
var wildcards = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`)

// idOr identifies an object by its id, which has the prefix, or else by what a filter matches.
func (l listing[T]) idOr(prefix, filterName string) identifier {
	return func(ctx context.Context, obj resource.Object) (string, error) {
		given := firstParts([]resource.Object{obj})[0]
		if strings.HasPrefix(given, prefix) && strings.Trim(given[len(prefix):], "0123456789abcdef") == "" {
			return given, nil
		}
		switch items, err := l.list(ctx, filter(filterName, wildcards.Replace(given))); {
		case len(items) == 0:
			return given, err
		case len(items) > 1:
			return "", fmt.Errorf("%d of them go by %s; give the id, which starts with %s", len(items), given, prefix)
		default:
			return aws.ToString(l.id(items[0])), nil
		}
	}
}
