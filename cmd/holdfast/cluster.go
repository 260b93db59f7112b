package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast/actors/cluster"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/api/client"
)

func (a *app) clusterCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cluster",
		Short: "Show a cluster's nodes, and make their certificates",
		Long:  "Show a cluster's nodes, and make their certificates. Alone, it shows them.",
		RunE:  a.online(a.clusterStatus),
	}
	cmd.AddCommand(
		&cobra.Command{
			Use: "status", Short: "Show the nodes, and what each holds", Args: namedArgs, RunE: cmd.RunE,
			Long: "Show the nodes, and what each holds. The exit status is 1 if some work has no node, or a node cannot be reached.",
		},
		&cobra.Command{
			Use: "certs DIR HOST...", Short: "Make a node's certificate, and a CA if DIR has none", Args: namedArgs, RunE: a.certify,
			Long: `Make one node's certificate and key in DIR, signed by the CA there. The CA is made
if DIR has none. Each HOST is a DNS name or an IP address of that node, and one of
them must be the host in its cluster.advertise. No node needs ca.key.`,
			Example: "  holdfast cluster certs ./certs 10.0.0.1\n  holdfast cluster certs ./certs b.internal 10.0.0.2",
		},
	)
	return a.withJSON(cmd)
}

func (a *app) clusterStatus(ctx context.Context, gateway *client.Client, _ []string) error {
	c, err := gateway.Cluster(ctx)
	if err != nil {
		return err
	}
	if err := a.print(c, func(w io.Writer) { printCluster(w, c) }); err != nil {
		return err
	}
	if c.Unheld > 0 || c.Problem != "" || slices.ContainsFunc(c.Nodes, func(n api.Node) bool { return n.State == api.NodeUnreachable }) {
		return errShown
	}
	return nil
}

func printCluster(w io.Writer, c api.Cluster) {
	if !c.Clustered {
		fmt.Fprintln(w, "This gateway runs alone. With `store.url` and `cluster` in its config, it is one node of several.")
		return
	}
	fmt.Fprintf(w, "The cluster %s has %d node(s), as %s sees it.\n", oneLine(c.Name), len(c.Nodes), oneLine(c.Asked))
	t := table{{"NODE", "STATE", "ADDRESS", "VERSION", "CONFIG", "LEASE", "SINCE", "SHARDS", "RUNNING", "WAITING"}}
	for _, n := range c.Nodes {
		running, waiting := strconv.Itoa(n.TurnsRunning), strconv.Itoa(n.TurnsWaiting)
		if n.State == api.NodeUnreachable {
			running, waiting = "-", "-"
		}
		t.add(n.Name, string(n.State), n.Address, n.Version, cmp.Or(n.Config, "-"), fmt.Sprint(n.Lease), localTime(n.Since), strconv.Itoa(n.Shards), running, waiting)
	}
	t.print(w)

	if c.Home != "" {
		fmt.Fprintf(w, "%s has the operator's channels and jobs.\n", oneLine(c.Home))
	}
	if c.Unheld > 0 {
		fmt.Fprintf(w, "%d of %d shards have no node, and their work waits until one takes them.\n", c.Unheld, c.Shards)
	}
	if c.Problem != "" {
		fmt.Fprintf(w, "%s takes no work: %s.\n", oneLine(c.Asked), oneLine(c.Problem))
	}
	for _, n := range c.Nodes {
		if n.State == api.NodeUnready && (n.Name != c.Asked || c.Problem == "") {
			fmt.Fprintf(w, "%s takes no work: %s.\n", oneLine(n.Name), oneLine(n.Problem))
		}
	}
}

func (a *app) certify(_ *cobra.Command, args []string) error {
	made, err := cluster.Certify(args[0], args[1:]...)
	if err != nil {
		return err
	}
	paths := struct {
		CA   string `json:"ca"`
		Cert string `json:"cert"`
		Key  string `json:"key"`
	}(made)
	return a.print(paths, func(w io.Writer) {
		fmt.Fprintf(w, "Made the certificate. Give these three files to the node, and name them in its config:\n\ncluster:\n  ca: %q\n  cert: %q\n  key: %q\n", made.CA, made.Cert, made.Key)
	})
}
