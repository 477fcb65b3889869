// Package cli is the commands that people type, as sluice or as kubectl sluice.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-operator/sluice/controllers/internal/report"
)

// The exit codes, besides 0. Scripts rely on them.
const (
	exitError       = 1
	exitUsage       = 2
	exitNotDrained  = 3
	exitStillGoing  = 4
	exitInterrupted = 130
)

// exit is an error with an exit code of its own.
type exit struct {
	code int
	error
}

func (e exit) Unwrap() error { return e.error }

func exitf(code int, format string, args ...any) error {
	return exit{code, fmt.Errorf(format, args...)}
}

func usagef(format string, args ...any) error { return exitf(exitUsage, format, args...) }

// Main runs the command line, with the manager as one of its commands, and returns the exit code.
func Main(manager *cobra.Command) int {
	root := newRoot(os.Args)
	root.AddCommand(manager)
	return execute(context.Background(), root)
}

func newRoot(argv []string) *cobra.Command {
	root := &cobra.Command{
		Use:           "sluice",
		Short:         "Take nodes out of a cluster without taking workloads down",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(drainCommand(), statusCommand(), releaseCommand(), whyCommand(), planCommand(), importCommand(), cleanupCommand())
	root.AddCommand(&cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) { fmt.Fprintln(cmd.OutOrStdout(), "sluice version", version()) },
	})
	args := append([]string{}, argv[1:]...)
	// kubectl finds a plugin, and the program that completes it, by these names.
	switch strings.TrimSuffix(filepath.Base(argv[0]), ".exe") {
	case "kubectl-sluice":
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl sluice"}
	case "kubectl_complete-sluice":
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	root.SetArgs(args)
	return root
}

func execute(ctx context.Context, root *cobra.Command) int {
	// Cobra checks commands, flags and arguments before this hook, so an error before it is one of usage.
	code := exitUsage
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := cmd.ValidateFlagGroups()
		if err == nil {
			code = exitError
		}
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if own, ok := errors.AsType[exit](err); ok {
		code = own.code
	}
	prefix := "error: "
	if code == exitInterrupted {
		prefix = ""
	}
	for line := range strings.SplitSeq(prefix+strings.TrimSpace(err.Error()), "\n") {
		root.PrintErrln(report.Line(line))
	}
	if code == exitUsage {
		root.PrintErrf("See '%s --help'.\n", cmd.CommandPath())
	}
	return code
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// typed returns a command line as the user would type it, with "sluice" or "kubectl sluice" in front.
func typed(cmd *cobra.Command, words ...string) string {
	return strings.Join(append([]string{cmd.Root().DisplayName()}, words...), " ")
}
