#include "source/scan.h"

const FormatReader xls_reader = {0};
