package gpu

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Toolkit is a version of the CUDA toolkit: ten times the major number, plus the minor. It is 0 if unknown.
type Toolkit int

func (t Toolkit) String() string { return dotted(int(t)) }

// PTXVersion is a version of the PTX language, counted as a Toolkit is.
type PTXVersion int

func (v PTXVersion) String() string { return dotted(int(v)) }

func dotted(version int) string { return fmt.Sprintf("%d.%d", version/10, version%10) }

// Driver is a release of NVIDIA's driver, known by the version of CUDA that nvidia-smi shows for it.
// A later release is greater. It is 0 if unknown.
type Driver Toolkit

// ZstdDriver is the first that expands an image compressed with zstd.
const ZstdDriver Driver = 124

// LastWithoutZstd is the last toolkit whose tools neither write nor read images compressed with zstd. LastPTXWithoutZstd is its
// version of PTX.
const (
	LastWithoutZstd    Toolkit    = 126
	LastPTXWithoutZstd PTXVersion = 85
)

type release struct {
	driver Driver
	// branch is the first part of the driver's own version on Linux, or 0 if twincc does not know it.
	branch int
	// ptx is the newest version that it compiles.
	ptx PTXVersion
}

// releases comes from the release history in NVIDIA's PTX manual, and from the toolkit's release notes.
var releases = [...]release{
	{70, 346, 42}, {75, 352, 43}, {80, 367, 50}, {90, 384, 60}, {91, 390, 61}, {92, 396, 62},
	{100, 410, 63}, {101, 418, 64}, {102, 440, 65},
	{110, 450, 70}, {111, 455, 71}, {112, 460, 72}, {113, 465, 73}, {114, 470, 74},
	{115, 495, 75}, {116, 510, 76}, {117, 515, 77}, {118, 520, 78},
	{120, 525, 80}, {121, 530, 81}, {122, 535, 82}, {123, 545, 83}, {124, 550, 84},
	{125, 555, 85}, {126, 560, 85}, {127, 565, 86}, {128, 570, 87}, {129, 575, 88},
	{130, 580, 90}, {131, 590, 91}, {132, 595, 92}, {133, 610, 93}, {134, 615, 94}, {135, 0, 95},
}

// CUDA gives the version that nvidia-smi shows, such as "12.9". It is empty if the driver is unknown.
func (d Driver) CUDA() string {
	if d == 0 {
		return ""
	}
	return dotted(int(d))
}

// MarshalText gives the version of CUDA.
func (d Driver) MarshalText() ([]byte, error) { return []byte(d.CUDA()), nil }

// Branch is the first part of the driver's own version on Linux, such as 575. It is 0 if twincc does not know it.
func (d Driver) Branch() int {
	if i := slices.IndexFunc(releases[:], func(r release) bool { return r.driver == d }); i >= 0 {
		return releases[i].branch
	}
	return 0
}

// String gives "driver 575 (CUDA 12.9)".
func (d Driver) String() string {
	if d.Branch() == 0 {
		return "a driver for CUDA " + d.CUDA()
	}
	return fmt.Sprintf("driver %d (CUDA %s)", d.Branch(), d.CUDA())
}

// OldestDriver returns the first driver that compiles this version.
func (v PTXVersion) OldestDriver() Driver {
	if v == 0 {
		return 0
	}
	for _, r := range releases {
		if r.ptx >= v {
			return r.driver
		}
	}
	// Since CUDA 13.0, which has PTX 9.0, the two have advanced together.
	return Driver(v + 40)
}

// OldestDriver returns the first driver that loads machine code from this toolkit.
// From CUDA 11 on, that is the driver of the same major version's first release.
func (t Toolkit) OldestDriver() Driver {
	if t >= 110 {
		return Driver(t - t%10)
	}
	return Driver(t)
}

// NewestToolkit returns the last toolkit whose machine code the driver loads, however it is compressed.
func (d Driver) NewestToolkit() Toolkit {
	// CUDA 12.8 is the first that can compress with zstd.
	newest := Toolkit(d)
	for _, r := range releases {
		if t := Toolkit(r.driver); r.branch != 0 && t.OldestDriver() <= d && (d >= ZstdDriver || t <= LastWithoutZstd) {
			newest = max(newest, t)
		}
	}
	return newest
}

// FirstToolkit returns the first toolkit that builds for one of NVIDIA's GPUs. It is 0 for other GPUs, and for
// those that are older than CUDA 8 or newer than twincc. The versions are from the release history in NVIDIA's PTX manual.
func FirstToolkit(device string) Toolkit {
	n, _ := parseNVIDIA(device)
	return map[int]Toolkit{
		60: 80, 61: 80, 62: 80, 70: 90, 72: 91, 75: 100, 80: 110, 86: 111, 87: 114, 88: 130, 89: 118, 90: 118,
		100: 128, 101: 128, 103: 129, 107: 134, 110: 130, 120: 128, 121: 129,
	}[n.version]
}

// LastToolkit returns the last toolkit that builds for one of NVIDIA's GPUs, or 0 if the newest still does.
func LastToolkit(device string) Toolkit {
	switch n, ok := parseNVIDIA(device); {
	case !ok || n.version >= 75:
		return 0
	case n.version >= 50:
		return 129
	case n.version >= 35:
		return 118
	case n.version >= 30:
		return 102
	}
	return 80
}

// FirstDriver returns the driver that came with a GPU's first toolkit, or 0. A later model with the same target may need a later one.
func FirstDriver(device string) Driver { return Driver(FirstToolkit(device)) }

// LastDriver returns the newest driver that knows a GPU, or 0 if NVIDIA has not dropped it.
func LastDriver(device string) Driver {
	switch n, ok := parseNVIDIA(device); {
	case !ok || n.version >= 75 || n.isTegra():
		return 0
	case n.version >= 50:
		return 130
	case n.version >= 30:
		return 114
	}
	return 91
}

// DriversFrom puts into words which drivers serve a GPU, starting with the given one. The range ends if NVIDIA has dropped the GPU.
func DriversFrom(first Driver, device string) string {
	switch last := LastDriver(device); {
	case last == 0:
		return first.String() + " or later"
	case last > first:
		return fmt.Sprintf("%s or later, up to %d", first, last.Branch())
	}
	return first.String()
}

// NeverReadsZstd reports whether a GPU, or the one that a target is for, lost its support before drivers could read zstd: Kepler and older,
// and the Tegras up to Xavier.
func NeverReadsZstd(target string) bool {
	n, ok := parseNVIDIA(target)
	return ok && (n.version < 50 || n.isTegra() && n.version <= 72)
}

// firstTileDriver returns the oldest driver that compiles Tile IR for a GPU. Blackwell came first, and Hopper last.
func firstTileDriver(device string) Driver {
	switch n, _ := parseNVIDIA(device); n.version / 10 {
	case 8:
		return 132
	case 9:
		return 133
	}
	return 131
}

// Code holds the properties of an image that decide which drivers can load it. A field is zero if it does not apply or is not
// known.
type Code struct {
	Target string
	// Toolkit is the one that built the image. For Tile IR it is the version of the bytecode.
	Toolkit Toolkit
	PTX     PTXVersion
	Zstd    bool
}

// Need is the oldest driver for something, and why.
type Need struct {
	Driver Driver
	// Cause is the subject of "... needs driver 580", such as "PTX 9.0".
	Cause string
	// IsForMajor is set if the cause is a toolkit, and the driver is the first for its major version.
	IsForMajor bool
}

// Max returns the greater need, and of equal ones the first.
func (n Need) Max(other Need) Need {
	if other.Driver > n.Driver {
		return other
	}
	return n
}

func (n Need) String() string { return fmt.Sprintf("%s needs %s or later", n.Cause, n.Driver) }

// RaiseToolkit makes the code need at least the driver of a toolkit. Tile IR is left alone, since its Toolkit is the version of
// the bytecode.
func (c *Code) RaiseToolkit(toolkit Toolkit) {
	if !IsTileIR(c.Target) {
		c.Toolkit = max(c.Toolkit, toolkit)
	}
}

// NeedOn returns the oldest driver with which a GPU runs the code. It is the zero value for a GPU that is not NVIDIA's.
func (c Code) NeedOn(device string) (need Need) {
	if VendorOf(device) != NVIDIA {
		return need
	}
	if IsTileIR(c.Target) {
		need = need.Max(Need{Driver: Driver(c.Toolkit), Cause: "Tile IR " + c.Toolkit.String()})
		need = need.Max(Need{Driver: firstTileDriver(device), Cause: "Tile IR on " + device})
	}
	need = need.Max(Need{Driver: c.PTX.OldestDriver(), Cause: "PTX " + c.PTX.String()})
	need = need.Max(Need{Driver: c.Toolkit.OldestDriver(), Cause: "code from CUDA " + c.Toolkit.String(), IsForMajor: c.Toolkit.OldestDriver() < Driver(c.Toolkit)})
	if c.Zstd {
		need = need.Max(Need{Driver: ZstdDriver, Cause: "compression with zstd"})
	}
	return need.Max(Need{Driver: FirstDriver(device), Cause: "the GPU itself"})
}

// Installed is the driver of a machine, or one that the user has named.
type Installed struct {
	// Version is as it was typed or reported.
	Version string `json:"version"`
	Driver  Driver `json:"cuda"`
	// AtLeast is set for a release that is newer than twincc knows. Driver is then the newest that it knows.
	AtLeast bool `json:"at_least,omitempty"`
}

// ParseDriver reads a driver's own version, as in 535.104.05, R550 or Windows' 551.61, or its version of CUDA, as in 12.4.
func ParseDriver(typed string) (Installed, error) {
	version := strings.Trim(typed, " \t\r\n\"'\ufeff")
	match := regexp.MustCompile(`^(?i:r|v|cuda[ -]?)?(?:([1-9]\d\d)(?:\.\d+){0,3}(?:-\d[\w.~+]*)?|([1-9]\d?)\.(\d)(?:\.\d+)?)$`).FindStringSubmatch(version)
	installed := Installed{Version: version}
	switch {
	case match == nil:
	case match[1] == "":
		number, _ := strconv.Atoi(match[2] + match[3])
		installed.Driver = Driver(number)
	default:
		// A branch also has the next few numbers, mostly on Windows: 551.61 belongs to branch 550.
		const branchWidth = 5
		branch, _ := strconv.Atoi(match[1])
		newest := 0
		for _, r := range releases {
			if r.branch != 0 && r.branch <= branch {
				installed.Driver = r.driver
			}
			newest = max(newest, r.branch)
		}
		installed.AtLeast = branch >= newest+branchWidth
	}
	if installed.Driver < releases[0].driver {
		return installed, fmt.Errorf("%q is not a version of NVIDIA's driver; write one as in 550 or 535.104.05, or its CUDA version as in 12.4", typed)
	}
	return installed, nil
}
