/* Shows the .bmp files of the loaded packs, and reloads just those that are saved or overridden.
 *
 *     textures               follows the workspace, through packd
 *     textures game.frozen   needs only that file
 */
#include <libpack/sdl.h>

#include <stdio.h>

enum { TILE = 96, COLUMNS = 8, ROWS = 6, TILES = COLUMNS * ROWS, FRAME_MS = 16 };

static struct tile {
	char *path; /* NULL if the tile is free */
	SDL_Texture *texture;
} tiles[TILES];
static SDL_Renderer *renderer;

/* The tile that shows `path`, else a free one, else NULL. */
static struct tile *tile_for(const char *path)
{
	struct tile *found = NULL;
	for (struct tile *tile = tiles; tile < tiles + TILES; tile++)
		if (tile->path ? SDL_strcasecmp(tile->path, path) == 0 : !found)
			found = tile;
	return found;
}

/* Called for each path that came, went or changed. `after` is NULL if it went. */
static bool reload(void *view, const char *path, const pack_entry *before, const pack_entry *after)
{
	(void)before;
	const char *suffix = SDL_strrchr(path, '.');
	struct tile *tile = suffix && SDL_strcasecmp(suffix, ".bmp") == 0 ? tile_for(path) : NULL;
	if (!tile)
		return true;
	SDL_RWops *file = after ? pack_sdl_open(view, after, NULL) : NULL;
	SDL_Surface *image = file ? SDL_LoadBMP_RW(file, 1) : NULL;
	SDL_Texture *texture = image ? SDL_CreateTextureFromSurface(renderer, image) : NULL;
	if (texture)
		printf("loaded %s from %s, %dx%d\n", path, pack_entry_id(view, after), image->w,
		       image->h);
	else if (after) /* It may be half written. The old texture stays until the next save. */
		fprintf(stderr, "textures: %s: %s\n", path, SDL_GetError());
	else
		printf("dropped %s\n", path);
	SDL_FreeSurface(image);
	if (texture || !after) {
		SDL_DestroyTexture(tile->texture);
		SDL_free(tile->path);
		*tile = (struct tile){ texture ? SDL_strdup(path) : NULL, texture };
	}
	return true;
}

/* Takes the place of *view. The first time that is NULL, so every file counts as new. */
static bool switch_to(pack_view **view, pack_view *next, pack_error *error)
{
	if (!next)
		return false;
	const bool ok = pack_view_diff(*view, next, reload, next, error);
	pack_view_release(*view);
	*view = next;
	fflush(stdout);
	return ok;
}

static void draw(void)
{
	SDL_RenderClear(renderer);
	for (int i = 0; i < TILES; i++)
		if (tiles[i].texture)
			SDL_RenderCopy(
				renderer, tiles[i].texture, NULL,
				&(SDL_Rect){ i % COLUMNS * TILE, i / COLUMNS * TILE, TILE, TILE });
	SDL_RenderPresent(renderer);
}

int main(int argc, char **argv)
{
	SDL_Window *window;
	if (SDL_Init(SDL_INIT_VIDEO) != 0 ||
	    SDL_CreateWindowAndRenderer(COLUMNS * TILE, ROWS * TILE, 0, &window, &renderer) != 0) {
		fprintf(stderr, "textures: %s\n", SDL_GetError());
		return 1;
	}
	pack_error error;
	pack_view *view = NULL;
	pack_client *client = argc > 1 ? NULL : pack_connect(NULL, &error);
	uint64_t seen = client ? pack_change_count(client) : 0;
	const bool ok =
		argc > 1 ? switch_to(&view, pack_view_open(argv[1], &error), &error)
			 : client && switch_to(&view, pack_view_acquire(client, &error), &error);
	if (!ok)
		fprintf(stderr, "textures: %s\n", error.message);
	for (SDL_Event event;
	     ok && !(SDL_WaitEventTimeout(&event, FRAME_MS) && event.type == SDL_QUIT);) {
		const uint64_t count = client ? pack_change_count(client) : 0;
		if (count != seen && !switch_to(&view, pack_view_acquire(client, &error), &error))
			fprintf(stderr, "textures: %s\n", error.message);
		seen = count;
		draw();
	}
	pack_view_release(view);
	pack_close(client);
	SDL_Quit();
	return !ok;
}
