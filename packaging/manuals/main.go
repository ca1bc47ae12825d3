// Command manuals writes the man pages and shell completions that a release ships.
// It stands apart so that anneal itself links no Markdown renderer.
package main

import (
	"compress/gzip"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"anneal/internal/cli"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: manuals FOLDER")
	}
	if err := write(cli.Commands(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func write(root *cobra.Command, folder string) error {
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
		writePages(root, pages),
	)
}

// writePages writes the page of a command, and of all below it.
func writePages(cmd *cobra.Command, folder string) error {
	file, err := os.Create(filepath.Join(folder, strings.ReplaceAll(cmd.CommandPath(), " ", "-")+".1.gz"))
	if err != nil {
		return err
	}
	page, _ := gzip.NewWriterLevel(file, gzip.BestCompression) // the level is valid
	cmd.DisableAutoGenTag = true
	cmd.Use, cmd.Long = literal.Replace(cmd.Use), literal.Replace(cmd.Long)
	err = errors.Join(doc.GenMan(cmd, &doc.GenManHeader{Source: "anneal", Manual: "anneal manual"}, page), page.Close(), file.Close())
	if err != nil {
		return fmt.Errorf("%s: %w", file.Name(), err)
	}
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			err = errors.Join(err, writePages(sub, folder))
		}
	}
	return err
}

// literal keeps help text from being read as Markdown.
var literal = strings.NewReplacer("*", `\*`, "_", `\_`)
