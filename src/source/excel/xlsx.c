#include "source/scan.h"

const FormatReader xlsx_reader = {0};
