package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/twincc/twincc/internal/cli/setting"
	"github.com/twincc/twincc/internal/executor/cache/store"
	"github.com/twincc/twincc/internal/model/finding"
)

func cacheCommand() *cobra.Command {
	var asJSON bool
	stats := withCache(func(c *store.Store, config store.Config, _ []string) error {
		if asJSON {
			return newCacheReport(c.Stats(), config).writeJSON(os.Stdout)
		}
		return cmp.Or(newCacheReport(c.Stats(), config).writeText(os.Stdout), printRemoteStats(os.Stdout, config.Dir))
	})
	cmd := &cobra.Command{
		Use:   "cache",
		Short: "Show the cache's hits and misses, explain a miss, or trim or clear it",
		Long: "The cache is in $TWINCC_CACHE_DIR, or else in twincc under $XDG_CACHE_HOME or ~/.cache.\n" +
			"$TWINCC_CACHE_SIZE bounds it (" + defaultCacheSize + " by default), and TWINCC_CACHE=off turns it off.",
		Example: "  twincc cache zero && make && twincc cache\n  twincc cache why src/scan.cu\n  twincc cache trim 1GB\n  twincc cache clear",
		Args:    cobra.NoArgs, RunE: stats,
	}
	add := func(use, short string, args cobra.PositionalArgs, run func(*cobra.Command, []string) error) *cobra.Command {
		sub := &cobra.Command{Use: use, Short: short, Args: args, RunE: run}
		cmd.AddCommand(sub)
		return sub
	}
	for _, reporting := range []*cobra.Command{cmd, add("stats", "Show the hits and misses, the reasons for them, and the time saved", cobra.NoArgs, stats)} {
		reporting.Flags().BoolVar(&asJSON, "json", false, "print the statistics as JSON")
	}
	add("why FILE", "Say why a source file missed the cache, or used no precompiled header (preamble)", cobra.ExactArgs(1), withCache(showVerdict))
	add("zero", "Reset the statistics, and keep the entries", cobra.NoArgs, withCache(zeroStats))
	add("trim [SIZE]", "Remove the least recently used entries, down to SIZE or the limit", cobra.MaximumNArgs(1), withCache(trim))
	add("clear", "Remove every entry and reset the statistics", cobra.NoArgs, withCache(clearCache))
	return cmd
}

func withCache(run func(c *store.Store, config store.Config, args []string) error) func(*cobra.Command, []string) error {
	return func(_ *cobra.Command, args []string) error {
		config, err := cacheConfig()
		if err != nil {
			return err
		}
		return run(store.Open(config), config, args)
	}
}

func showSize(bytes int64) string { return humanize.Bytes(uint64(max(bytes, 0))) }

func zeroStats(c *store.Store, config store.Config, _ []string) error {
	resetRemoteStats(config.Dir)
	return cmp.Or(c.Zero(), store.LedgerIn(config.Dir).Clear())
}

func showVerdict(c *store.Store, _ store.Config, args []string) error {
	source, err := filepath.Abs(args[0])
	if err != nil {
		return err
	}
	verdict, ok := c.Explanation(source)
	if !ok {
		return fmt.Errorf("%s: the cache has no record of a build of %s; give the path of the source file, not of its object", args[0], source)
	}
	for line := range strings.SplitSeq(verdict, "\n") {
		fmt.Printf("%s: %s\n", finding.Printable(args[0]), finding.Printable(line))
	}
	return nil
}

func trim(c *store.Store, config store.Config, args []string) (err error) {
	if len(args) > 0 {
		if config.MaxBytes, err = setting.ParseSize(args[0]); err != nil {
			return err
		}
	}
	return showFreed(c.Trim(config.MaxBytes))
}

func clearCache(c *store.Store, config store.Config, _ []string) error {
	resetRemoteStats(config.Dir)
	return cmp.Or(showFreed(c.Clear()), store.LedgerIn(config.Dir).Clear())
}

func showFreed(freed int64, err error) error {
	if err == nil {
		fmt.Println("freed", showSize(freed))
	}
	return err
}
