package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func pageName(cmd *cobra.Command) string { return strings.ReplaceAll(cmd.CommandPath(), " ", "-") }

// page returns a command's help as roff. cobra/doc would read it as Markdown, and print $OS_CLOUD as $OSCLOUD.
func page(cmd *cobra.Command, date string) string {
	w := new(strings.Builder)
	fmt.Fprintf(w, ".TH %s 1 %s anneal\n.nh\n.ad l\n", strings.ToUpper(pageName(cmd)), date)
	fmt.Fprintf(w, ".SH NAME\n%s \\- %s\n", pageName(cmd), escapes.Replace(cmd.Short))
	fmt.Fprintf(w, ".SH SYNOPSIS\n%s\n.SH DESCRIPTION\n", literal(cmd.UseLine()))
	for paragraph := range strings.SplitSeq(strings.TrimSpace(cmp.Or(cmd.Long, cmd.Short)), "\n\n") {
		if strings.HasPrefix(paragraph, "\t") || strings.HasPrefix(paragraph, " ") {
			fmt.Fprintf(w, ".PP\n.EX\n%s\n.EE\n", literal(paragraph))
		} else {
			fmt.Fprintf(w, ".PP\n%s\n", literal(paragraph))
		}
	}
	if cmd.HasSubCommands() {
		fmt.Fprintln(w, ".SH COMMANDS")
	}
	for _, sub := range cmd.Commands() {
		fmt.Fprintf(w, ".TP\n.BR %s (1)\n%s\n", literal(pageName(sub)), literal(sub.Short))
	}
	writeFlags(w, "OPTIONS", cmd.NonInheritedFlags())
	writeFlags(w, "GLOBAL OPTIONS", cmd.InheritedFlags())
	if cmd.HasExample() {
		fmt.Fprintf(w, ".SH EXAMPLES\n.EX\n%s\n.EE\n", literal(cmd.Example))
	}
	if cmd.HasParent() {
		fmt.Fprintf(w, ".SH SEE ALSO\n.BR %s (1)\n", literal(pageName(cmd.Parent())))
	}
	return w.String()
}

func writeFlags(w io.Writer, title string, flags *pflag.FlagSet) {
	if flags.HasAvailableFlags() {
		fmt.Fprintln(w, ".SH", title)
	}
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		names := "--" + flag.Name
		if flag.Shorthand != "" {
			names = "-" + flag.Shorthand + ", " + names
		}
		argument, usage := pflag.UnquoteUsage(flag)
		if !slices.Contains([]string{"", "[]", "false", "0", "0s"}, flag.DefValue) {
			usage += " (default " + flag.DefValue + ")"
		}
		fmt.Fprintf(w, ".TP\n\\fB%s\\fR \\fI%s\\fR\n%s\n", literal(names), literal(argument), literal(usage))
	})
}

// escapes keep roff from acting on text, and from changing what a reader may copy into a shell.
var escapes = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, "\n", "\n\\&")

func literal(text string) string { return `\&` + escapes.Replace(text) }
