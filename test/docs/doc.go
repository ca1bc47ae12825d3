// Package docs tests that the project's pages point at files, headings and tests that exist.
package docs
