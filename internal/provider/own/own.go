// Package own holds anneal's own types, which cluster files use on every cloud.
// Their objects live in the state.
package own

import "anneal/internal/resource"

// Register adds the types to a catalog.
func Register(catalog *resource.Catalog) { catalog.Add(pool{}, each{}, choice{}, sshKey{}) }
