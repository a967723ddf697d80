# The page's scripts share one scope, and each needs only those before it.
PAGE_SCRIPTS := $(patsubst %,tools/export/html/%.js,spelling model widgets flame totals timeline main)

$(BUILD)/tools/export/html/all.js: $(PAGE_SCRIPTS)
	@mkdir -p $(@D)
	cat $^ >$@

$(BUILD)/tools/export/html/page.o: tools/export/html/page.html tools/export/html/page.css $(BUILD)/tools/export/html/all.js
