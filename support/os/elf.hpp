#pragma once

// The structures of ELF, which is the format of both vendors' GPU binaries on any system.
#include <elf.h>
