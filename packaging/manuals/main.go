// Command manuals writes the man pages and shell completions that a release ships.
package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"anneal/internal/cli"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: manuals FOLDER DATE")
	}
	date, _, _ := strings.Cut(os.Args[2], "T")
	if err := write(cli.Commands(), os.Args[1], date); err != nil {
		log.Fatal(err)
	}
}

func write(root *cobra.Command, folder, date string) error {
	completions, pages := filepath.Join(folder, "completions"), filepath.Join(folder, "man")
	root.InitDefaultCompletionCmd()
	return errors.Join(
		os.RemoveAll(pages), // a command may have gone
		os.MkdirAll(pages, 0o755),
		os.MkdirAll(completions, 0o755),
		root.GenBashCompletionFileV2(filepath.Join(completions, "anneal.bash"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "anneal.zsh")),
		root.GenFishCompletionFile(filepath.Join(completions, "anneal.fish"), true),
		root.GenPowerShellCompletionFileWithDesc(filepath.Join(completions, "anneal.ps1")),
		writePages(root, pages, date),
	)
}

// writePages writes the page of a command, and of all below it.
func writePages(cmd *cobra.Command, folder, date string) error {
	var packed bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression) // the level is valid
	_, err := packer.Write([]byte(page(cmd, date)))
	if err := errors.Join(err, packer.Close()); err != nil {
		return err
	}
	err = os.WriteFile(filepath.Join(folder, pageName(cmd)+".1.gz"), packed.Bytes(), 0o644)
	for _, sub := range cmd.Commands() {
		err = errors.Join(err, writePages(sub, folder, date))
	}
	return err
}
