/* Stands in for the host's header, so that the bindings are the same wherever they are made. */
#pragma once
typedef __SIZE_TYPE__ size_t;
