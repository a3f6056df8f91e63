package confine

import (
	"slices"

	"golang.org/x/sys/unix"
)

const nativeArch = unix.AUDIT_ARCH_X86_64

// legacyRules cover the calls that newer architectures have only in their "at" form.
func legacyRules() filter {
	return slices.Concat(
		on(unix.SYS_CHMOD, refuseBits(1, setID)),
		on(unix.SYS_CREAT, refuseBits(1, setID)),
		on(unix.SYS_MKNOD, refuseBits(1, setID)),
		on(unix.SYS_OPEN, refuseSetIDFile(1)),
	)
}
