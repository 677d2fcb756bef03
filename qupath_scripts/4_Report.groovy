// Gastropath: press Run to score the case as it stands, enter your findings, and sign it off.

def common = new File(new File(binding.getVariable('qupath.script.file')).parentFile, 'Bridge.gvy')
new GroovyClassLoader(getClass().classLoader).parseClass(common.getText('UTF-8')).start(this) {
    it.converse('report')
}
