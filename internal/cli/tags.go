package cli

import (
	"encoding/csv"
	"fmt"
	"strings"

	"anneal/internal/provider/aws/plain"
)

// parseTags reads each --tags as KEY=VALUE,KEY=VALUE, or as the AWS CLI's Key=KEY,Value=VALUE.
func parseTags(flags []string) (map[string]string, error) {
	tags := map[string]string{}
	for _, flag := range flags {
		reader := csv.NewReader(strings.NewReader(flag))
		reader.TrimLeadingSpace, reader.LazyQuotes = true, true
		pairs, err := reader.Read()
		if err != nil {
			pairs = []string{flag}
		}
		if len(pairs) == 2 && strings.HasPrefix(pairs[0], "Key=") && strings.HasPrefix(pairs[1], "Value=") {
			pairs = []string{strings.TrimPrefix(pairs[0], "Key=") + strings.TrimPrefix(pairs[1], "Value")}
		}
		for _, pair := range pairs {
			key, text, found := strings.Cut(pair, "=")
			if key = strings.TrimSpace(key); !found || key == "" {
				return nil, fmt.Errorf(`--tags: %q is not of the form KEY=VALUE; for a comma in a value, write '"KEY=A,B"'`, pair)
			}
			if err := plain.CheckTagKey(key); err != nil {
				return nil, fmt.Errorf("--tags: %q cannot be set: %w", key, err)
			}
			tags[key] = text
		}
	}
	return tags, nil
}
