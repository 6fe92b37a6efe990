#include "libpack/os/locale.h"

#include "libpack/os/system.h"

#include <locale.h>
#include <stdatomic.h>

#if OS_LINUX

/* Loaded at its first use, which most runs never come to, and then kept. */
static _Atomic locale_t utf8;

void os_locale_init(void)
{
}

bool os_has_utf8_locale(void)
{
	if (!utf8) {
		locale_t none = (locale_t)0, made = newlocale(LC_CTYPE_MASK, "C.UTF-8", none);
		if (made && !atomic_compare_exchange_strong(&utf8, &none, made))
			freelocale(made);
	}
	return utf8 != (locale_t)0;
}

void os_utf8_begin(void)
{
	if (os_has_utf8_locale())
		uselocale(utf8);
}

void os_utf8_end(void)
{
	uselocale(LC_GLOBAL_LOCALE);
}

#else

static bool is_utf8;

void os_locale_init(void)
{
	is_utf8 = setlocale(LC_CTYPE, "C.UTF-8") != 0;
}

bool os_has_utf8_locale(void)
{
	return is_utf8;
}

void os_utf8_begin(void)
{
}

void os_utf8_end(void)
{
}

#endif
