# The page's scripts share one scope. While it loads, each needs only those before it.
PAGE_SCRIPTS := $(patsubst %,tools/export/html/script/%.js,spelling line_parts diff_tables tables focus view selection \
	own_code processes widgets parts columns figures findings \
	flame_zoom flame_keys flame totals time_range timeline neighbours source operations curves not_recorded memory main)

$(BUILD)/tools/export/html/all.js: $(PAGE_SCRIPTS)
	@mkdir -p $(@D)
	cat $^ >$@

$(BUILD)/tools/export/html/page.o: tools/export/html/page.html tools/export/html/page.css $(BUILD)/tools/export/html/all.js
