package main

import (
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"agentkit/core/gate"
	"agentkit/core/token"
	"agentkit/internal/home"
)

func tokenVerb() *cobra.Command {
	return hasVerbs(&cobra.Command{
		Use:   "token",
		Short: "Add, list and revoke the tokens that callers of `run --serve` show",
		Long: `Add, list and revoke the tokens that callers of ` + "`run --serve`" + ` show.

A token is good for every flow of the state folder. A change takes effect at once, and needs no running flow.`,
	}, tokenAddVerb(), tokenListVerb(), tokenRevokeVerb())
}

func openTokens() (*token.Store, error) {
	state, err := home.Target("")
	return token.Open(state), err
}

// usesTokens makes a verb that works the token file.
func usesTokens(verb *cobra.Command, run func(cmd *cobra.Command, store *token.Store, args []string) error) *cobra.Command {
	verb.RunE = func(cmd *cobra.Command, args []string) error {
		store, err := openTokens()
		if err != nil {
			return err
		}
		return run(cmd, store, args)
	}
	if verb.ValidArgsFunction == nil {
		verb.ValidArgsFunction = cobra.NoFileCompletions
	}
	return verb
}

func tokenAddVerb() *cobra.Command {
	var scope gate.Scope
	verb := usesTokens(&cobra.Command{
		Use: "add NAME", Short: "Make a token and print it, this once", Args: cobra.ExactArgs(1),
	}, func(cmd *cobra.Command, store *token.Store, args []string) error {
		secret, err := store.Add(cmd.Context(), args[0], scope)
		if err != nil {
			return err
		}
		if err := report(cmd, map[string]any{"ok": true, "name": args[0], "scope": scope, "token": secret}, secret); err != nil || wantsJSON(cmd) {
			return err
		}
		fmt.Fprintf(os.Stderr, "This is token:%s, with the scope %s. It is not shown again: %s holds only its hash.\n", args[0], scope, store.File())
		return nil
	})
	verb.Flags().BoolVar(&scope.ReadOnly, "read-only", false, "allow only actions that read, and no halt")
	verb.Flags().StringArrayVar(&scope.Globs, "scope", nil, "allow only the node.action and node.output names that match this `GLOB`; may be repeated")
	return verb
}

func tokenListVerb() *cobra.Command {
	return usesTokens(&cobra.Command{
		Use: "list", Short: "List the tokens' names and scopes", Args: cobra.NoArgs,
	}, func(cmd *cobra.Command, store *token.Store, _ []string) error {
		tokens, err := store.List()
		if err != nil {
			return err
		}
		listed, rows := []token.Token{}, [][]string{{"NAME", "CREATED", "SCOPE"}}
		for _, t := range tokens {
			t.SHA256 = ""
			listed, rows = append(listed, t), append(rows, []string{t.Name, t.Created.Local().Format(time.DateTime), t.Scope.String()})
		}
		if len(tokens) == 0 {
			return report(cmd, listed, fmt.Sprintf("no tokens in %s; make one with `agentkit token add NAME`", store.File()))
		}
		return report(cmd, listed, table("", rows))
	})
}

func tokenRevokeVerb() *cobra.Command {
	return usesTokens(&cobra.Command{
		Use: "revoke NAME", Short: "Refuse a token from now on, end its streams and cancel its open tasks",
		Args: cobra.ExactArgs(1), ValidArgsFunction: completeTokens,
	}, func(cmd *cobra.Command, store *token.Store, args []string) error {
		if err := store.Revoke(cmd.Context(), args[0]); err != nil {
			return err
		}
		return report(cmd, map[string]any{"ok": true, "name": args[0]}, "token:"+args[0]+": revoked")
	})
}

func completeTokens(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if store, err := openTokens(); err == nil && len(args) == 0 {
		tokens, _ := store.List()
		names = token.Names(tokens)
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
