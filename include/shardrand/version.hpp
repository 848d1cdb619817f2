#pragma once

/// 10000 * major + 100 * minor + patch. CMake and the Python package read their version here.
#define SHARDRAND_VERSION 10200
