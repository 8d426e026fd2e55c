#include "source/scan.h"

const FormatReader json_reader = {0};
