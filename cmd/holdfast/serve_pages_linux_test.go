package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOnlyPagesThatTheProgramsFileCanGiveBackAreUnmapped(t *testing.T) {
	const smaps = `00400000-00500000 r-xp 00000000 fe:00 7   /opt/my bin/holdfast
Anonymous:             0 kB
AnonHugePages:         0 kB
00500000-00600000 r--p 00100000 fe:00 7   /opt/my bin/holdfast
Anonymous:             8 kB
00600000-00700000 rw-p 00200000 fe:00 7   /opt/my bin/holdfast
Anonymous:             0 kB
7f0000000000-7f0000100000 r--s 00000000 fe:00 9   /state/db/000001.sst
Anonymous:             0 kB
7f0000100000-7f0000200000 ---p 00000000 00:00 0 
Anonymous:             0 kB
`
	require.Equal(t, []pages{{0x400000, 0x500000}}, cleanPages(smaps, "/opt/my bin/holdfast"))
	require.Empty(t, cleanPages(smaps, ""))
}
