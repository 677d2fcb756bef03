// Gastropath: press Run to outline the biopsies, name their sites, and enter the case and age.

def common = new File(new File(binding.getVariable('qupath.script.file')).parentFile, 'Bridge.gvy')
new GroovyClassLoader(getClass().classLoader).parseClass(common.getText('UTF-8')).start(this) {
    it.converse('set_up')
}
