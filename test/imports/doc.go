// Package imports tests that the program's imports point downward, as docs/architecture.md draws them.
package imports
