package hot

import (
	"fmt"

	"anneal/internal/template/hot/pattern"
	"anneal/internal/value"
)

// patternTest is Heat's: the first match from the start must reach the end. So
// "a|ab" refuses "ab", where an anchored pattern would take it.
func patternTest(args value.Value, _ string) (test, error) {
	if err := want(args, "its argument", value.KindString); err != nil {
		return nil, err
	}
	allowed, err := pattern.Compile(args.Str())
	return func(v value.Value) error {
		switch first, err := allowed.Find(v.Str(), 1); {
		case err != nil:
			return mistakef("simplify the pattern "+args.Str(), "%v", err)
		case len(first) == 0 || first[0].Start != 0 || first[0].End != len(v.Str()):
			return fmt.Errorf("%s does not match the pattern %s", v, args.Str())
		}
		return nil
	}, err
}
