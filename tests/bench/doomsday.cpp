// Doomsday's own loader on a workload, from its root unread to org.bench.all loaded. The library's
// boot is not counted. Usage: doomsday BASE, where BASE holds only net.dengine.stdlib.pack.
#include <de/DirectoryFeed>
#include <de/FS>
#include <de/LogBuffer>
#include <de/PackageLoader>
#include <de/TextApp>

#include <QDir>
#include <QElapsedTimer>

#include <cstdio>
#include <sys/resource.h>
#include <unistd.h>

static void measure()
{
	auto &loader = de::PackageLoader::get();
	const size_t loaded_at_boot = size_t(loader.loadedPackages().size());
	QElapsedTimer timer;
	timer.start();
	de::FS::get().makeFolderWithFeed(
		"/subject", new de::DirectoryFeed(QDir("packs").absolutePath()),
		de::Folder::PopulateFullTree, de::FS::DontInheritFeeds | de::FS::PopulateNewFolder);
	de::FS::waitForIdle();
	loader.findAllPackages();
	loader.load("org.bench.all");
	rusage usage = {};
	getrusage(RUSAGE_SELF, &usage);
	printf("ms %lld\nmib %ld\nloaded %zu\n", timer.elapsed(), usage.ru_maxrss / 1024,
	       size_t(loader.loadedPackages().size()) - loaded_at_boot);
}

int main(int argc, char **argv)
{
	char option[] = "-basedir";
	char *arguments[] = { argv[0], option, argv[argc - 1], nullptr };
	int count = 3;
	try {
		de::TextApp app(count, arguments);
		de::LogBuffer::get().enableStandardOutput(false);
		app.initSubsystems(de::App::DisablePlugins | de::App::DisablePersistentData);
		measure();
		_exit(fflush(stdout) != 0); // its teardown takes long, and is not measured
	} catch (const de::Error &error) {
		fprintf(stderr, "doomsday: %s\n", error.what());
	}
	return 1;
}
