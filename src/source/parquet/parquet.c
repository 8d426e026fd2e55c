#include "source/scan.h"

const FormatReader parquet_reader = {0};
