// Package database gives a test a state of its own: a SQLite file or, with the build
// tag services, a database in the PostgreSQL of test/lab/services. So one suite covers both.
package database
