package sandbox

import (
	"fmt"
	"os"
	"strings"
)

// withFix adds to a launcher's own reason what would make it work.
func withFix(l Launcher, reason error) error {
	fix := "run as root, or give the container SYS_ADMIN and NET_ADMIN with seccomp and AppArmor unconfined"
	switch {
	case strings.Contains(reason.Error(), "function not implemented"):
		fix = "use Linux 5.12 or newer, and no seccomp profile that hides its mount calls"
	case l == Sudo:
		fix = "let this user run sudo without a password, on a machine where root may create namespaces"
	case l == Userns:
		fix = usernsFix(reason)
	}
	return fmt.Errorf("%w. To use it, %s", reason, fix)
}

func usernsFix(reason error) string {
	switch {
	case sysctl("kernel/apparmor_restrict_unprivileged_userns") == "1":
		self, _ := os.Executable() // the advice is still of use without it
		return fmt.Sprintf("save `abi <abi/4.0>, profile infraweaver %q flags=(unconfined) { userns, }` as "+
			"/etc/apparmor.d/infraweaver, and run `sudo apparmor_parser -r /etc/apparmor.d/infraweaver`", self)
	case sysctl("user/max_user_namespaces") == "0":
		return "raise the sysctl user.max_user_namespaces"
	case sysctl("kernel/unprivileged_userns_clone") == "0":
		return "set the sysctl kernel.unprivileged_userns_clone to 1"
	case strings.Contains(reason.Error(), "/proc"):
		return "unmask the container's /proc (Docker: --security-opt systempaths=unconfined; Kubernetes: procMount: Unmasked)"
	}
	return "allow user namespaces, and mounts in them (in a container: seccomp and AppArmor unconfined)"
}

func sysctl(name string) string {
	value, _ := os.ReadFile("/proc/sys/" + name) // most kernels have only some of them
	return strings.TrimSpace(string(value))
}
