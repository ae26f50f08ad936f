package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"baton.example/baton/internal/api"
)

func (a *app) status() *cobra.Command {
	return &cobra.Command{
		Use: "status", Short: "Show every live node, with its brokers and its lanes", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			status, err := a.call[api.Status](cmd.Context(), get("/status", nil))
			if err != nil {
				return err
			}
			return a.print(status, func() {
				a.printNode(status.NodeStatus)
				for _, node := range status.Nodes {
					if node.Node != status.Node {
						a.printf("")
						a.printNode(node)
					}
				}
			})
		},
	}
}

func (a *app) printNode(status api.NodeStatus) {
	a.fields(
		row{"Node", status.Node}, row{"Host", status.Host}, row{"Build", status.Build}, row{"Started", when(status.Started)},
		row{"Revision", number(status.Revision)}, row{"Storage", cmp.Or(status.StorageError, "ok")},
	)
	if status.DirectoryError != "" {
		a.printf("\nThe directory was refused, and the definitions from before stay in force:\n%s", status.DirectoryError)
	}
	if len(status.DirectoryDrift) > 0 {
		a.printf("\nThe directory is not what is in force:\n%s", strings.Join(status.DirectoryDrift, "\n"))
	}
	brokers := []row{{"BROKER", "CONNECTED", "RECEIVED", "REJECTED", "WITHOUT ID", "TROUBLE"}}
	for _, b := range status.Brokers {
		brokers = append(brokers, row{
			b.Name, yesNo(b.Connected), number(b.Received), number(b.Rejected), number(b.WithoutID), cmp.Or(b.Error, b.Blocked),
		})
	}
	lanes := []row{{"LANE", "IN FLIGHT", "BACKLOG", "BREAKER OPEN"}}
	for _, l := range status.Lanes {
		lanes = append(lanes, row{l.Name, fmt.Sprintf("%d/%d", l.InFlight, l.Limit), yesNo(l.Backlog), yesNo(l.Open)})
	}
	for _, rows := range [][]row{brokers, lanes} {
		if len(rows) > 1 {
			a.printf("")
			a.table(rows...)
		}
	}
}

func (a *app) version() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print this program's version", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return a.print(map[string]string{"version": api.Build(), "go": runtime.Version()},
				func() { a.printf("baton version %s", api.Build()) })
		},
	}
}
